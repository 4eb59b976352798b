"""What the scripts share: the vendor's client, their input on stdin, and their answer on stdout."""

import json
import sys

from qca import Managed

client = Managed(base_url=sys.argv[1], pat=sys.argv[2], max_retries=0)
given = json.load(sys.stdin)


def answer(value):
    json.dump(value, sys.stdout, default=lambda model: model.to_dict(mode="json"))
