import * as z from "zod";
import { metadataSchema, object } from "../schema";

export const schema = object({ path: z.string().min(1), displayTitle: z.string().min(1), metadata: metadataSchema });
