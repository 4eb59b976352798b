import { filledText, metadataSchema, object } from "../schema";

export const schema = object({ displayName: filledText(255), metadata: metadataSchema });
