import { h, pageData } from "stoker/lib/dom.js";
import { shell } from "stoker/lib/shell.js";
import { storageResult } from "stoker/lib/storage.js";

const result = pageData();
shell(result.path)("answer", "", h("h1", {}, result.summary), storageResult(result));
