"""Calls to an etcd cluster through its v3 JSON gateway, at whichever member answers."""

import json
from collections.abc import Sequence
from typing import Any

from cryptography.x509 import load_pem_x509_certificates
from OpenSSL import SSL, crypto
from treq.client import HTTPClient
from twisted.internet import ssl
from twisted.internet.defer import Deferred
from twisted.internet.interfaces import IOpenSSLClientConnectionCreator
from twisted.python.failure import Failure
from twisted.web import client
from twisted.web.iweb import IPolicyForHTTPS
from zope.interface import implementer

from gameod.daemons.etcd.etcd_options import Access
from gameod.errors import one_line
from gameod.runtime.reactor import steady_reactor

CALL_SECONDS = 2.0


class EtcdError(Exception):
    """One line, which names the member."""


@implementer(IPolicyForHTTPS)
class _Policy:
    """The TLS settings for etcd: whom to trust, and which client certificate to show."""

    def __init__(self, access: Access) -> None:
        self._access = access

    def creatorForNetloc(self, hostname: bytes, port: int) -> IOpenSSLClientConnectionCreator:
        roots, own = self._access.authorities, self._access.identity
        shown: dict[str, Any] = {}
        if own:
            leaf, *issuers = map(
                crypto.X509.from_cryptography, load_pem_x509_certificates(own.chain)
            )
            key = crypto.load_privatekey(crypto.FILETYPE_PEM, own.key)
            shown = {"certificate": leaf, "extraCertChain": issuers, "privateKey": key}
        trusted = ssl.trustRootFromCertificates(roots) if roots else None  # type: ignore[no-untyped-call]
        return ssl.optionsForClientTLS(hostname.decode(), trusted, extraCertificateOptions=shown)


class _QuietPool(client.HTTPConnectionPool):
    """Twisted's logs two lines for each attempt to connect, all through an outage."""

    class _factory(client._HTTP11ClientFactory):
        noisy = False


class Etcd:
    """An HTTP client for one etcd cluster."""

    def __init__(self, urls: Sequence[str], access: Access) -> None:
        self.urls = list(urls)
        """The one in use comes first."""
        self.access, self._token = access, ""
        self._reactor = reactor = steady_reactor()
        self._pool: Any = _QuietPool(reactor)  # type: ignore[no-untyped-call]
        agent = client.Agent(reactor, _Policy(access), pool=self._pool)  # type: ignore[no-untyped-call]
        self._http = HTTPClient(agent)

    async def call(self, path: str, **request: Any) -> dict[str, Any]:
        """Raises EtcdError, after which the next member has its turn."""
        access = self.access
        if access.user and not self._token:
            proof = {"name": access.user, "password": access.password}
            self._token = (await self._try("auth/authenticate", proof)).get("token", "")
        return await self._try(path, request)

    def close(self) -> Deferred[Any]:
        closed: Deferred[Any] = self._pool.closeCachedConnections()
        return closed

    async def _try(self, path: str, request: dict[str, Any]) -> dict[str, Any]:
        url, began = self.urls[0], self._reactor.seconds()
        posting = Deferred.fromCoroutine(self._post(f"{url}/v3/{path}", request))
        try:
            return await posting.addTimeout(CALL_SECONDS, self._reactor)
        except Exception as error:  # HTTP, TLS and TCP share no base class
            self.urls.append(self.urls.pop(0))
            self._token = ""  # it may have run out
            late = self._reactor.seconds() - began >= CALL_SECONDS
            raise EtcdError(one_line(f"{url}: {'no answer' if late else _why(error)}")) from error

    async def _post(self, url: str, request: dict[str, Any]) -> dict[str, Any]:
        headers: Any = {"Authorization": self._token} if self._token else {}
        response = await self._http.post(
            url, json=request, headers=headers, allow_redirects=False, unbuffered=True
        )
        body = await response.content()
        try:
            answer: dict[str, Any] = json.loads(body)
            answer.get("result", answer)["header"]
        except (ValueError, KeyError, TypeError, AttributeError):
            raise EtcdError(_complaint(response.code, body)) from None
        result: dict[str, Any] = answer.get("result", answer)
        return result


def _complaint(code: int, body: bytes) -> str:
    try:
        answer = json.loads(body)
        return str(answer.get("message") or answer["error"]["message"])
    except (ValueError, KeyError, TypeError, AttributeError):
        return f"not etcd's answer (HTTP {code}: {body[:120].decode(errors='replace')})"


def _why(error: BaseException) -> str:
    causes: list[Failure] = getattr(error, "reasons", [])
    if causes and causes[0].value:
        return _why(causes[0].value)
    if isinstance(error, SSL.Error) and isinstance(stack := error.args[0], list) and stack:
        return f"TLS: {stack[0][-1]}"
    return str(error).rstrip(".") or type(error).__name__
