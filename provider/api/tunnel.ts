// The proxy libraries are loaded with this file, and only if a request goes through a proxy.
import type { Agent, ClientRequest } from "node:http";
import type { Socket } from "node:net";
import { checkServerIdentity, type PeerCertificate } from "node:tls";
import { urlToHttpOptions } from "node:url";
import { HttpsProxyAgent } from "https-proxy-agent";
import { SocksProxyAgent } from "socks-proxy-agent";

/** Makes an agent that connects to one service through a proxy. The proxy resolves the service's name. */
export function tunnelAgent(proxy: string, service: URL, connectMs: number, idleMs: number): Agent {
  const agent = /^socks/i.test(proxy)
    ? new SocksProxyAgent(proxy.replace(/^\w+/, "socks5h"), { keepAlive: true })
    : new ConnectAgent(new URL(proxy), connectMs);
  // The libraries would otherwise guess this from a stack trace, for each request.
  agent.protocol = service.protocol;
  const host = urlToHttpOptions(service).hostname!;
  Object.assign(agent.options, {
    // As an option of the constructors, this would be dropped by one, and would end a slow request in the other.
    timeout: idleMs,
    // For a service at an IP address, the libraries would check its certificate against the proxy's name.
    checkServerIdentity: (_name: string, certificate: PeerCertificate) => checkServerIdentity(host, certificate),
  });
  return agent;
}

/** The library would pass a proxy's refusal off as the service's reply, and wait for a silent proxy for ever. */
class ConnectAgent extends HttpsProxyAgent<string> {
  constructor(
    { origin, username, password }: URL,
    private readonly connectMs: number,
  ) {
    // The login is kept out of the URL, which the library prints if DEBUG is set.
    const login = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString("base64");
    super(origin, {
      keepAlive: true,
      headers: username || password ? { "Proxy-Authorization": `Basic ${login}` } : {},
    });
  }

  override async connect(
    request: ClientRequest,
    options: Parameters<HttpsProxyAgent<string>["connect"]>[1],
  ): Promise<Socket> {
    const abort = new AbortController();
    const timer = setTimeout(() => abort.abort(), this.connectMs);
    Object.assign(this.connectOpts, { signal: abort.signal });
    let status: number | undefined;
    request.once("proxyConnect", ({ statusCode }: { statusCode: number }) => (status = statusCode));
    const socket = await super.connect(request, options).finally(() => clearTimeout(timer));
    if (status !== 200) throw new Error(`Proxy refused the tunnel with status ${status}`);
    return socket;
  }
}
