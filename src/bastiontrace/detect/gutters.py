"""What tools and files put before each line of a text. These patterns suit both Polars and `re`."""

# Also as JSON and reprs write it, once or several times over. Where each branch of a pattern starts with one plain
# character, as here, `re` skips to those and is several times quicker.
LINE_BREAK = r"(?:\n|\r\n|\\(?:\\*r\\)?\\*n)"
MATCH_PLACE = r"[A-Za-z0-9_./-]+\.[a-z]+:[0-9]+:"
# As `cat -n`, `grep -n` and the file tools of coding agents print it.
LINE_NUMBER = rf"(?: *[0-9]+(?:→|\t|\\+t|\| )|{MATCH_PLACE})"
# Of a comment, a quotation or an added line.
LINE_MARK = r"(?:\+?[ \t]*(?:#|///?|>|--| \*) |\+)"
GUTTER = rf"(?:{LINE_NUMBER}{LINE_MARK}?|{LINE_MARK})"
