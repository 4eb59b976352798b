import { UserError } from "../core/errors";

/** A request that failed after any retries. The message is safe to print; the caller puts the resource's name before it. */
export class ApiError extends UserError {
  /** The status with which the requested route last answered, if it answered. */
  readonly status?: number;
  /** Whether the answer was the API's own error envelope. A gateway's or a proxy's 404 says nothing of the object. */
  readonly enveloped: boolean = false;
  readonly requestId?: string;
  /** Whether some attempt of this write may have taken effect, even if the last one plainly did not. */
  readonly ambiguous: boolean = false;
  /** The body key that a 400 refused as unknown. It is read before secrets are masked, so compare it and do not print it. */
  readonly unknownField?: string;

  constructor(message: string, details: Partial<Omit<ApiError, keyof Error>> = {}) {
    super(message);
    Object.assign(this, details);
  }
}
