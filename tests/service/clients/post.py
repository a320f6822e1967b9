"""Posts each file to a URL with the default client, and prints the body and the status of each reply."""

import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

url, *files = sys.argv[1:]
for file in files:
    try:
        reply = urlopen(url, Path(file).read_bytes())
    except HTTPError as error:
        reply = error
    print(reply.read().decode(), reply.status, sep="\n")
