"""Making scenarios as AwareLLM did: draft, choose exemplars, generate more, and check each label."""
