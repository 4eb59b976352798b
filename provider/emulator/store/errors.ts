/** A refusal by the emulated service. Over HTTP it becomes the error envelope; the console throws it. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly type = errorTypes[status] ?? (status < 500 ? "invalid_request_error" : "api_error"),
  ) {
    super(message);
  }
}

export const invalid = (message: string): ApiError => new ApiError(400, message);
export const forbidden = (): ApiError => new ApiError(403, "You do not have permission to access this resource.");
export const notFound = (label: string, id: string): ApiError => new ApiError(404, `${label} '${id}' was not found.`);
export const conflict = (message: string): ApiError => new ApiError(409, message);

const errorTypes: Record<number, string> = {
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  409: "conflict_error",
  429: "rate_limit_error",
};
