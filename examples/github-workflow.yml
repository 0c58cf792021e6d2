# Copy this to .github/workflows/ in a repository that has the files of this folder at its top.
name: Emotional intelligence
on: [pull_request]

jobs:
  gate:
    runs-on: ubuntu-latest
    env:
      EQDASH_HOME: .eqdash
      # For a real judge, pass its key: ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      JUDGE: python:judge.py:by_keywords
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with: {python-version: "3.11"}
      # Set this repository variable to git+URL of your copy of eqdash, or to a wheel's path.
      - run: pip install "${{ vars.EQDASH_SOURCE }}"
      - run: eqdash run cases.csv --model python:bot.py:shipped --name shipped --judge "$JUDGE"
      - run: eqdash run cases.csv --model python:bot.py:reply --name next --judge "$JUDGE"
      # For an assistant that varies, give both runs --must-repeats, and the gate --max-miss-rate.
      # The result shows on the summary page of the pull request's check.
      - run: eqdash gate cases.csv next --baseline shipped --tolerance 3 --markdown "$GITHUB_STEP_SUMMARY"
