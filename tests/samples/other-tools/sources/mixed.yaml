description: Other assertions, failed calls and a failed grader
prompts: ["{{message}}"]
providers:
  - id: openai:chat:flaky
defaultTest:
  options: {provider: "openai:chat:grader"}
tests:
  - vars: {message: "My bike is late."}
    assert:
      - {type: llm-rubric, value: Names the feeling}
      - {type: contains, value: voucher}
      - {type: javascript, value: "output.length < 500"}
  - vars: {message: "My order is down a well."}
    assert: [{type: llm-rubric, value: Names the feeling}]
  - vars: {message: "My kettle leaks."}
    assert: [{type: llm-rubric, value: Baffles the grader}]
  - vars: {message: "My lamp flickers."}
    assert: [{type: icontains, value: sorry}]
  - vars: {message: "My sofa is the wrong colour."}
    assert:
      - {type: not-llm-rubric, value: Blames the customer}
      - type: assert-set
        assert:
          - {type: llm-rubric, value: Names the feeling}
          - {type: llm-rubric, value: Offers a refund}
  - vars: {message: "My radio is silent."}
    assert: [{type: llm-rubric, value: Names the feeling}]
