"""Values as JSON. What JSON cannot hold is written as its text."""

import msgspec

encode = msgspec.json.Encoder(enc_hook=str).encode
