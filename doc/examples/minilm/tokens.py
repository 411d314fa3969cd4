"""Turns lines of text into what minilm reads: token ids, then | and the text."""

import sys
from pathlib import Path

from transformers import AutoTokenizer

LONGEST = 256  # tokens, where the model's makers cut a text


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit("Usage: python3 tokens.py MODEL_FOLDER < TEXT")
    if not Path(sys.argv[1], "tokenizer.json").is_file():
        sys.exit(f"tokens.py: {sys.argv[1]} has no tokenizer.json")
    try:
        tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
    except (OSError, ValueError) as error:
        sys.exit(f"tokens.py: cannot read the tokenizer in {sys.argv[1]}: {error}")
    try:
        lines = sys.stdin.buffer.read().decode("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        sys.exit(f"tokens.py: the text is not UTF-8: {error}")
    for text in filter(None, map(str.strip, lines)):
        print(*tokenizer.encode(text, truncation=True, max_length=LONGEST), "|", text)


if __name__ == "__main__":
    main()
