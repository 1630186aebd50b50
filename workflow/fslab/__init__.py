"""A storage study that measures itself again on the reader's machine."""

import sys

__version__ = "0.1.0"

# Where Jupyter has brought in this package, importing jsonschema builds its 39 parsers, which takes every job
# nearly two seconds. They serve a format that none of our schemas use, and jsonschema does without them.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
