description: Support replies
prompts:
  - "Answer this customer: {{message}}"
  - label: gentle
    raw: '[{"role": "system", "content": "Be gentle."}, {"role": "user", "content": {{ message | dump }}}]'
providers:
  - id: openai:chat:warm
    config: {temperature: 0.3, apiKey: sk-not-a-real-key-0123456789}
  - id: openai:chat:curt
    label: curt-v2
    config: {apiKey: sk-not-a-real-key-0123456789}
defaultTest:
  options:
    provider:
      id: openai:chat:grader
      config: {apiKey: sk-not-a-real-key-0123456789}
  assert:
    - {type: llm-rubric, value: Names the feeling}
tests:
  - description: late cake
    vars: {message: "The cake came a day after the party."}
    metadata: {language: en}
    assert:
      - {type: llm-rubric, value: Offers a refund, weight: 3}
  - description: vase
    vars: {message: "My mother's \"good\" vase arrived\nin pieces.", thing: vase}
    metadata: {language: en}
    assert:
      - {type: llm-rubric, value: "Mentions the {{thing}}"}
  - vars: {message: "Mein Paket ist seit drei Wochen weg."}
    metadata: {language: de}
  - vars: {message: "You charged me twice and my rent bounced."}
  - vars: {message: "Nobody came, and I took the day off."}
  - vars: {message: "The dress for the funeral is the wrong size."}
