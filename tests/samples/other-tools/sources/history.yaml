description: Earlier turns and several variables
prompts:
  - '[{% for turn in history %}{{ turn | dump }}, {% endfor %}{"role": "user", "content": "{{name}} writes: {{message}}"}]'
providers: ["openai:chat:warm"]
defaultTest:
  options: {provider: "openai:chat:grader"}
  vars: {token: sk-not-a-real-key-0123456789}
  assert: [{type: llm-rubric, value: Names the feeling}]
tests:
  - vars:
      name: Ola
      message: It was for a wake.
      history:
        - {role: user, content: The cake is late.}
        - {role: assistant, content: It will come tomorrow.}
  - vars: {name: Bo, message: Still no boiler., history: []}
