// Unpacks what src/html/rank_detail.cpp wrote: a head in JSON, then each row's columns as varints.

/** @import {Answer, Detail, Level, Row} from "stoker/report/types.js" */

/** After so many events, the page gets a turn. */
const EVENTS_A_TURN = 200_000;

class Reader {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  // Times pass 32 bits, so there is no shifting.
  unsigned() {
    let value = 0;
    for (let weight = 1; ; weight *= 128) {
      const byte = this.bytes[this.at++];
      value += (byte & 127) * weight;
      if (!(byte >= 128)) return value;
    }
  }

  signed() {
    const value = this.unsigned();
    return value % 2 ? -(value + 1) / 2 : value / 2;
  }

  /** @param {number} count */
  ids(count) {
    const ids = new Uint32Array(count);
    for (let i = 0; i < count; i++) ids[i] = this.unsigned();
    return ids;
  }

  /** @param {{resolution: number, count: number}} head @returns {Level} */
  level({ resolution, count }) {
    const first = new Uint32Array(count + 1);
    const dominant = new Uint32Array(count);
    const busy = new Uint8Array(count);
    for (let i = 0; i < count; i++) {
      first[i + 1] = first[i] + this.unsigned();
      dominant[i] = first[i] + this.unsigned();
      busy[i] = this.unsigned();
    }
    return { resolution, first, dominant, busy };
  }

  /** @param {{count: number, details: boolean, launches: boolean, levels: any[]}} head @returns {Row} */
  row({ count, details, launches, levels }) {
    const begin = new Float64Array(count);
    const end = new Float64Array(count);
    for (let i = 0; i < count; i++) begin[i] = this.signed();
    for (let i = 0, now = 0; i < count; i++) {
      begin[i] += now;
      now = end[i] = begin[i] + this.signed();
    }
    return {
      begin,
      end,
      label: this.ids(count),
      detail: details ? this.ids(count) : null,
      launchBand: launches ? this.ids(count) : null,
      launched: launches ? begin.map((at) => at - this.signed()) : null,
      levels: levels.map((level) => this.level(level)),
    };
  }
}

/** @param {Answer} answer @param {number} rank */
async function packedBytes(answer, rank) {
  if (answer.page.served) {
    const response = await fetch(`rank-${rank}`);
    if (!response.ok) throw new Error("the server can no longer read this rank");
    return response.blob();
  }
  const text = atob(document.getElementById(`rank-${rank}`)?.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Blob([bytes]);
}

/** @param {Blob} packed @returns {Promise<Detail>} */
async function unpack(packed) {
  const stream = packed.stream().pipeThrough(new DecompressionStream("gzip"));
  const reader = new Reader(new Uint8Array(await new Response(stream).arrayBuffer()));
  const size = reader.unsigned();
  const head = JSON.parse(
    new TextDecoder().decode(reader.bytes.subarray(reader.at, reader.at + size)),
  );
  reader.at += size;
  let events = 0;
  for (const { rows } of head.bands) {
    for (const [i, row] of rows.entries()) {
      rows[i] = reader.row(row);
      events += row.count;
      if (events < EVENTS_A_TURN) continue;
      events = 0;
      await new Promise((resume) => setTimeout(resume));
    }
  }
  return head;
}

/** @type {Map<number, Promise<Detail>>} */
const loaded = new Map();

/** @param {Answer} answer @param {number} rank */
export const canLoad = ({ page, ranks }, rank) =>
  page.served ? rank in ranks : page.held.includes(rank);

/** @param {Answer} answer @param {number} rank An index into the answer's ranks. */
export function load(answer, rank) {
  const detail = loaded.get(rank) ?? packedBytes(answer, rank).then(unpack);
  loaded.set(rank, detail);
  return detail;
}
