"""Turns lines of text into what minilm reads: token ids, then | and the text."""

import sys

from tokenizers import Tokenizer

LONGEST = 256  # tokens, where the model's makers cut a text


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit("Usage: python3 tokens.py tokenizer.json < TEXT")
    try:
        tokenizer = Tokenizer.from_file(sys.argv[1])
    except Exception as error:  # noqa: BLE001, since tokenizers raises no narrower kind
        sys.exit(f"tokens.py: cannot read {sys.argv[1]}: {error}")
    tokenizer.no_padding()
    tokenizer.enable_truncation(LONGEST)
    try:
        lines = sys.stdin.buffer.read().decode("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        sys.exit(f"tokens.py: the text is not UTF-8: {error}")
    for text in filter(None, map(str.strip, lines)):
        print(*tokenizer.encode(text).ids, "|", text)


if __name__ == "__main__":
    main()
