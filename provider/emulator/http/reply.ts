import { ApiError } from "../store/errors";

/** An HTTP reply. Building a `Response` instead would cost more than most routes do. */
export class Reply {
  constructor(
    readonly status: number,
    readonly contentType: string,
    readonly body: string | Buffer,
  ) {}
}

export const jsonReply = (body: object, status = 200): Reply =>
  new Reply(status, "application/json", JSON.stringify(body));

/** Puts an error in the API's envelope. Anything but an `ApiError` is a 500. */
export function errorReply(error: unknown, requestId: string): Reply {
  const { status, message, type } = error instanceof ApiError ? error : new ApiError(500, String(error));
  return jsonReply({ error: { message, type }, request_id: requestId, type: "error" }, status);
}
