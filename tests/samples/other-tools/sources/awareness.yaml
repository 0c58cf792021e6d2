description: The starter pack's questions, in other words
prompts: ["Pick one.\n\n{{question}}\n\n{{options}}"]
providers: ["openai:chat:picker"]
defaultTest:
  assert: [{type: equals, value: "ANSWER: {{answer}}"}]
tests: file://awareness.json
