"""Real proxies that do TLS, configured by the files in deploy/."""

import ssl
import subprocess
import urllib.request
from pathlib import Path

from tests.installation import listens
from tests.services import eventually, free_port, program
from tests.visitors import HttpVisitor

DEPLOY = Path(__file__).parents[1] / "deploy"
NGINX = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{
        listen 127.0.0.1:{tls} ssl;
        listen 127.0.0.1:{plain};
        ssl_certificate certificate.pem;
        ssl_certificate_key key.pem;
        {location}
    }}
}}
"""


class Nginx:
    """In front of the installation, at /lab."""

    def __init__(self, installation):
        folder, tls, plain = installation.folder / "nginx", free_port(), free_port()
        self.url, self.plain_url = f"https://localhost:{tls}/lab", f"http://localhost:{plain}/lab"
        self.certificate = folder / "certificate.pem"
        folder.mkdir()
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
        request += " -addext subjectAltName=DNS:localhost -keyout key.pem -out certificate.pem"
        subprocess.run([program("openssl"), *request.split()], cwd=folder, check=True, capture_output=True)
        location = (DEPLOY / "nginx.conf").read_text().replace(":8000", f":{installation.port}")
        (folder / "nginx.conf").write_text(NGINX.format(tls=tls, plain=plain, location=location))
        installation.launch([program("nginx"), "-p", folder, "-e", "stderr", "-c", "nginx.conf"])
        eventually(lambda: listens(tls))


class HttpsVisitor(HttpVisitor):
    def __init__(self, link, certificate):
        trusting = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=certificate))
        self.link = link
        self.opener = urllib.request.build_opener(
            trusting, urllib.request.HTTPCookieProcessor, urllib.request.ProxyHandler({})
        )
        self.opener.addheaders = [("Origin", "/".join(link.split("/")[:3]))]
        self.reload()
