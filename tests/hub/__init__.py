"""A stand-in for the Hugging Face Hub's dataset API, on loopback, for the real clients.

    python -m tests.hub ROOT --port 0        # prints its URL, serves until stopped

    with HubStub(root) as hub:
        os.environ.update(hub.env())         # before huggingface_hub or datasets is imported
        hub.fail("/commit/", status=503, times=2)
        ...
        print(hub.bytes_served(r"\\.parquet"), hub.log[-1])

Every folder ROOT/<owner>/<name>/ is a dataset. Folders are re-read on each request: a new one is
a new dataset and an edited one gains a commit on main. Commits made through the API stay in
memory, and ROOT is never written. From another process, POST /_stub/fail takes the arguments of
`fail` as JSON and GET /_stub/log returns the log.

Tokens: WRITE_TOKEN (user "owner") may do anything. READ_TOKEN (user "visitor") may not commit to
main; it may open pull requests and push to its own, unless `read_token_opens_prs` is false.
Public conversion Spaces open pull requests with read tokens, while the Hub's documentation says
that such tokens only read, so test both settings.

`datasets` also asks the host "datasets-server.<endpoint host>" for metadata unless the call pins
a revision other than "main" or `datasets.config.USE_PARQUET_EXPORT` is False. Do either in tests.

Binary files: the Hub keeps them out of git. Preupload answers "lfs" for them (the default
.gitattributes of a dataset names *.png and *.parquet, among others), the client uploads the bytes
separately, and the commit carries only their sha256. Clients upload with Xet by default; this
server speaks only the older LFS protocol, so `env()` sets HF_HUB_DISABLE_XET.

The wire format follows the source of huggingface_hub 2.8 and datasets 5.2, not live traffic.
Known differences from the Hub: no redirect to a CDN, no private repositories, no dataset viewer,
no automatic tags but the format, merges compare whole files, front matter is read only as flat
keys and lists (so validate-yaml catches very little), and an LFS file that was changed on disk
is gone from older revisions.
"""

from .accounts import READ_TOKEN, WRITE_TOKEN
from .stub import HubStub

__all__ = ["READ_TOKEN", "WRITE_TOKEN", "HubStub"]
