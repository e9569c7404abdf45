"""The HTML report. All but test_content.py use it as a reader does, in one headless browser."""
