// @ts-types="@types/papaparse"
import Papa from "papaparse";
import { RadialError } from "../errors.ts";
import { columnKey, isHeader, type Row } from "./rows.ts";

const SEPARATORS = [",", ";", "\t", "|"];
/** Titles and notes may stand above the header. */
const HEADER_WITHIN = 50;

/** The separator is the one under which a row names a key column and a title column. */
export function csvRows(text: string): Row[] {
  const parse = (delimiter: string, preview = 0): Papa.ParseResult<string[]> =>
    Papa.parse<string[]>(text, { delimiter, newline: "\n", preview });
  const separator = SEPARATORS.find((each) => parse(each, HEADER_WITHIN).data.some(isHeader));
  if (!separator) {
    throw new RadialError(
      'it does not start as JSON does, and no row names the columns "ID" and "Title", as Linear does, or "Issue key" and "Summary", ' +
        "as Jira does; export the issues again, with those columns and in English",
    );
  }
  const { data, errors } = parse(separator);
  const start = data.findIndex(isHeader);
  const broken = errors.find(({ row = start }) => row >= start);
  if (broken) {
    throw new RadialError(
      `row ${
        broken.row! + 1
      } has a quote that is stray or never closed; correct it, or export again`,
    );
  }
  const rows: Row[] = [];
  let header: string[] = [];
  for (const [at, cells] of data.entries()) {
    const filled = cells.findLastIndex((cell) => cell.trim()) + 1;
    if (at < start || filled === 0) continue;
    // Jira exports 1,000 issues at a time, and people join the files.
    if (isHeader(cells.map((cell) => cell.length < 20 ? cell : ""))) header = cells.map(columnKey);
    else rows.push(rowOf(`row ${at + 1}`, header, cells.slice(0, filled)));
  }
  return rows;
}

function rowOf(place: string, header: string[], values: string[]): Row {
  if (values.length > header.length) {
    throw new RadialError(
      `${place} has ${values.length} cells, and the header ${header.length}; ` +
        "put quotes around text that holds the separator",
    );
  }
  const cells: Row["cells"] = new Map(header.map((name) => [name, []]));
  values.forEach((value, at) => cells.get(header[at])!.push(value));
  return { place, cells };
}
