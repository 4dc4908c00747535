"""A load balancer in front of hub processes. It counts requests, and lets a test step into one."""

import itertools
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2


class Proxy:
    def __init__(self, urls):
        self.bodies = []
        # Given the body and a function that forwards it. Without a response, the connection is dropped.
        self.intercept = lambda body, forward: forward()
        self._urls = itertools.cycle(urls)
        self._http = httpx2.Client(trust_env=False, verify=False, timeout=120)
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                if response := proxy.pass_on(self):
                    self.send_response(response.status_code)
                    self.send_header("Content-Length", str(len(response.content)))
                    self.end_headers()
                    self.wfile.write(response.content)

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def pass_on(self, request):
        body = request.rfile.read(int(request.headers["Content-Length"]))
        self.bodies.append(body)

        def forward():
            headers = {"Authorization": request.headers["Authorization"]}
            try:
                return self._http.post(next(self._urls) + request.path, content=body, headers=headers)
            except httpx2.TransportError:
                return None

        return self.intercept(body, forward)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()
        self._http.close()
