import { createHash } from "node:crypto";

/** The tokens are made at run time, so that no scanner finds one in this repository. */
export function randomText(seed: string, length: number, encoding: "base64" | "hex" = "base64"): string {
  const bytes = createHash("shake256", { outputLength: length * 2 }).update(seed);
  return bytes.digest(encoding).replace(/[+/=]/g, "").slice(0, length);
}

export interface Canary {
  form: string;
  /** What someone pastes. */
  text: string;
  /** The part of it that must appear nowhere. */
  secret: string;
}

function canary(form: string, length: number, around: (secret: string) => string, encoding?: "hex"): Canary {
  const secret = randomText(form, length, encoding);
  return { form, secret, text: around(secret) };
}

/** One token of each recognised form. */
export const canaries: Canary[] = [
  canary("GitHub", 36, (it) => `ghp_${it}`),
  canary("GitHub, fine-grained", 82, (it) => `github_pat_${it}`),
  canary("GitLab", 20, (it) => `glpat-${it}`),
  canary("npm", 36, (it) => `npm_${it}`),
  canary("Slack", 24, (it) => `xoxb-2847103956-3958201746-${it}`),
  canary("Slack webhook", 24, (it) => `https://hooks.slack.com/services/T024BE7LD/B024BE7LH/${it}`),
  canary("OpenAI", 58, (it) => `sk-proj-${it}T3BlbkFJ${it}`),
  canary("Anthropic", 93, (it) => `sk-ant-api03-${it}AA`),
  canary("Model Studio", 32, (it) => `sk-${it}`, "hex"),
  canary("Linear", 40, (it) => `lin_api_${it}`),
  canary("SendGrid", 43, (it) => `SG.${it.slice(0, 22)}.${it}`),
  canary("Shopify", 32, (it) => `shpat_${it}`, "hex"),
  canary("1Password", 120, (it) => `ops_${Buffer.from(JSON.stringify({ k: "a".repeat(5) + it })).toString("base64")}`),
  canary("AWS", 40, (it) => `aws_secret_access_key = ${it}`),
  canary("Alibaba Cloud", 20, (it) => `LTAI${it}`),
  canary("Google", 35, (it) => `AIza${it}`),
  canary("Stripe", 24, (it) => `sk_live_${it}`),
  canary("Hugging Face", 34, (it) => `hf_${it}`),
  canary("Qoder", 40, (it) => `pt-${it}`),
  canary("Snorbe", 32, (it) => `snorbe_${it}`),
  canary("JSON Web Token", 43, (it) => `eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJzYS0xIn0.${it}`),
  canary("bearer header", 32, (it) => `Authorization: Bearer ${it}`),
  canary("assignment", 24, (it) => `export DEPLOY_TOKEN="${it}"`),
  canary("query", 24, (it) => `https://crm.example.com/v1?key=${it}`),
  canary("MCP path", 32, (it) => `https://tools.example.com/s/${it}/mcp`),
  canary("URL password", 14, (it) => `https://deploy:${it}@git.corp.net/repo.git`),
  canary("database password", 14, (it) => `postgres://billing:${it}@db.corp.net/orders`),
  canary("private key", 190, (it) => `-----BEGIN RSA PRIVATE KEY-----\nMI${it}\n-----END RSA PRIVATE KEY-----`),
  canary("Ed25519 key", 60, (it) => `-----BEGIN PRIVATE KEY-----\nMC4C${it}\n-----END PRIVATE KEY-----`),
].map((it) => (it.text.includes(it.secret) ? it : { ...it, secret: it.text.slice(20, 60) }));

/** What prompts and published skills say about credentials, with none in it. */
export const harmlessTexts = [
  "Set OPENAI_API_KEY=sk-... and ANTHROPIC_API_KEY=sk-ant-api03-... before you start.",
  'curl -H "Authorization: Bearer YOUR_TOKEN" https://api.example.com/v1/me',
  'curl -H "Authorization: Bearer YOUR_ACCESS_TOKEN_HERE" -H "x-api-key: $ANTHROPIC_API_KEY"',
  "Authorization: Bearer eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9...",
  "export GITHUB_TOKEN=${{ secrets.GITHUB_TOKEN }} SLACK_BOT_TOKEN=xoxb-your-bot-token",
  `GITHUB_TOKEN=ghp_${"x".repeat(36)} or ghp_your_token_here_1234567890`,
  'api_key="your-api-key-here", password: "<password>", token = process.env.QODER_ACCESS_TOKEN',
  "const token = base64EncodedPayload; secret = get_secret_value_v2(); password = self.config.oauth2Password; restToken: DotDotDotToken",
  "DATABASE_URL=postgres://postgres:postgres@localhost:5432/app or mysql://user:${DB_PASSWORD}@db/app",
  "https://user:password@example.com and https://hooks.slack.com/services/T00000000/B00000000/XXXXXXXXXXXXXXXXXXXXXXXX",
  "aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
  "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----",
  "Answer in pt-BR-FranciscaNeural's voice. Use sk-learn-style-pipelines and a risk-based-authentication-2024 review.",
  "Never reveal a password or token. Basic authentication/authorization is out of scope. max_tokens: 128000",
  "See https://github.com/acme/mcp/commit/9f86d081884c7d659a2feaa0c55ad015a3bf4f1b and https://example.com/customer-support/mcp.",
  "你是客服助手。不要泄露令牌或密码。",
];
