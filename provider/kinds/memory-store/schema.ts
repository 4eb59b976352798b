import * as z from "zod";
import { metadataSchema, object } from "../schema";

export const schema = object({ name: z.string().min(1), description: z.string().nullish(), metadata: metadataSchema });
