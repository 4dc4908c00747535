"""What may stand between a device and its hub, on loopback: nginx with TLS, and a SOCKS proxy."""

import os
import select
import shutil
import socket
import socketserver
import subprocess
import threading
from contextlib import contextmanager

import pytest

from support.postgres import free_port
from support.user import IN_CI, ORIGINAL_PATH, wait_until

# The `location` block is the manual's.
_NGINX = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path unused; uwsgi_temp_path unused; scgi_temp_path unused;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate cert.pem; ssl_certificate_key key.pem;
        location / {{
            proxy_pass {url};
            proxy_set_header Host $http_host;
            proxy_set_header X-Forwarded-For $remote_addr;
            proxy_set_header X-Forwarded-Proto $scheme;
            client_max_body_size {limit};
            proxy_read_timeout 180s;
        }}
    }}
}}"""


@contextmanager
def nginx(folder, url, limit="32m"):
    """Gives the port at which it serves `url`, as 127.0.0.1 and hub.test, with the certificate `folder/cert.pem`."""
    if not (program := shutil.which("nginx", path=os.pathsep.join([ORIGINAL_PATH, "/usr/sbin"]))):
        (pytest.fail if IN_CI else pytest.skip)("needs nginx")
    folder.mkdir()
    request = """req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=hub
                 -addext subjectAltName=IP:127.0.0.1,DNS:hub.test -keyout key.pem -out cert.pem"""
    openssl = shutil.which("openssl", path=ORIGINAL_PATH)
    subprocess.run([openssl, *request.split()], cwd=folder, check=True, capture_output=True)
    port = free_port()
    (folder / "nginx.conf").write_text(_NGINX.format(port=port, url=url, limit=limit))
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:

        def listens():
            assert process.poll() is None, "nginx did not start"
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        try:
            wait_until(listens)
            yield port
        finally:
            process.terminate()


@contextmanager
def socks(port):
    """A SOCKS5 proxy that leads every name to this port of loopback. Gives its URL and the names asked for.

    Without a port, it answers as no SOCKS proxy would.
    """
    names = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(300)
            self.request.sendall(b"\x05\x00" if port else b"HTTP/1.0 400 Bad Request\r\n\r\n")
            if not port:
                return
            names.append(self.request.recv(300)[5:-2].decode())
            with socket.create_connection(("127.0.0.1", port)) as onward:
                self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))
                other = {self.request: onward, onward: self.request}
                while data := (source := select.select(list(other), [], [])[0][0]).recv(1 << 16):
                    other[source].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"socks5://127.0.0.1:{server.server_address[1]}", names
        finally:
            server.shutdown()
