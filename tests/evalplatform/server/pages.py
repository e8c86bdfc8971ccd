"""Pages that are slow, endless or broken, behind the real gateway. Run it with a port to serve them."""

import sys
from pathlib import Path
from threading import Event

from django.conf import settings
from granian import Granian

released = Event()


def application(environ, start_response):
    start_response("200 OK", [])
    path = environ["PATH_INFO"]
    with Path("paths.log").open("a") as log:
        print(path, file=log)
    if path == "/slow":
        released.wait()
    elif path == "/s/release":
        released.set()
    elif path == "/endless":
        try:
            while True:
                yield bytes(2**16)
        finally:
            Path("closed").touch()
    elif path == "/broken":
        yield from [bytes(2**16)] * 20
        raise ValueError("The export failed.")
    elif path == "/long":
        yield from (b"%07d\n" % number for number in range(200_000))
    yield environ["wsgi.input"].read()


def load():
    from evalplatform.server.web_process import load_application

    gateway = type(load_application())
    settings.IDLE_SECONDS = int(sys.argv[2])
    return gateway(application)


if __name__ == "__main__":
    server = Granian("pages", port=int(sys.argv[1]), interface="asginl", workers_kill_timeout=1)
    server.serve(target_loader=load, wrap_loader=False)
