// The API's reference page, drawn from /openapi.json.

import { fill, h, landmark } from "./dom.js";

/**
 * @typedef {{$ref?: string, type?: string, format?: string, description?: string, enum?: unknown[], required?: string[],
 *   anyOf?: Schema[], prefixItems?: Schema[], items?: Schema, properties?: Record<string, Schema>,
 *   additionalProperties?: Schema | boolean}} Schema
 * @typedef {{content?: Record<string, {schema: Schema, example?: unknown}>}} Body
 * @typedef {{name: string, in: string, schema: Schema, description?: string}} Parameter
 * @typedef {{tags: string[], description?: string, parameters?: Parameter[], requestBody?: Body,
 *   responses: Record<string, Body>}} Route
 * @typedef {{info: Record<string, string>, paths: Record<string, Record<string, Route>>,
 *   components: {schemas: Record<string, Schema>}}} Specification
 */

/** @type {Specification} */
const specification = await (await fetch("/openapi.json")).json();

/** @param {string} text */
const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));
const prose = (text = "") => text.split("\n\n").map((paragraph) => paragraph && h("p", withCode(paragraph)));
/** @param {Child[]} parts @param {string} separator */
const between = (parts, separator) => parts.flatMap((part, index) => (index ? [separator, part] : [part]));

/** @param {Schema} schema @returns {Child} */
function typeOf(schema) {
  const name = schema.$ref?.split("/").pop();
  if (name) return h("a", { href: `#${name}` }, name);
  if (schema.anyOf) return between(schema.anyOf.map(typeOf), " | ");
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.prefixItems) return ["[", between(schema.prefixItems.map(typeOf), ", "), "]"];
  if (schema.items) return ["list of ", typeOf(schema.items)];
  if (schema.properties) {
    return [
      "{",
      between(
        Object.entries(schema.properties).map(([key, property]) => [`${key}: `, typeOf(property)]),
        ", ",
      ),
      "}",
    ];
  }
  if (typeof schema.additionalProperties === "object") return ["map of ", typeOf(schema.additionalProperties)];
  return schema.format === "binary" ? "the file itself" : (schema.type ?? "any");
}

/** @param {string} name @param {Child} type @param {Child} [note] */
const row = (name, type, note) => h("tr", h("td", h("code", name)), h("td", type), h("td.soft", note));
/** @param {Body} body */
const bodyType = (body) => Object.values(body.content ?? {}).map(({ schema }) => typeOf(schema));

/**
 * A command to paste, for a route that has an example of its body.
 * @param {string} path
 * @param {Body} [requestBody]
 */
function example(path, requestBody) {
  const body = requestBody?.content?.["application/json"]?.example;
  if (!body) return null;
  const data = JSON.stringify(body).replaceAll("'", "\\u0027");
  return h(
    "pre",
    h("code", `curl ${location.origin}${path} \\\n  -H "Authorization: Bearer $KONKYO_TOKEN" \\\n  --data '${data}'`),
  );
}

/** @param {string} path @param {string} method @param {Route} route */
function operation(path, method, { description, parameters = [], requestBody, responses }) {
  return h(
    "section.card",
    h("h3", h("span.badge", method.toUpperCase()), " ", h("code", path)),
    prose(description),
    example(path, requestBody),
    h(
      "table",
      parameters
        .filter((parameter) => parameter.in === "query")
        .map((parameter) => row(`?${parameter.name}`, typeOf(parameter.schema), parameter.description)),
      requestBody && row("body", bodyType(requestBody)),
      Object.entries(responses).map(([status, reply]) => row(status, bodyType(reply))),
    ),
  );
}

/** @param {[string, Schema]} entry */
function schemaCard([name, { description, properties = {}, required = [] }]) {
  const rows = Object.entries(properties).map(([key, property]) =>
    row(key, typeOf(property), !required.includes(key) && "optional"),
  );
  return h("section.card", { id: name }, h("h3", name), prose(description), h("table", rows));
}

const operations = Object.entries(specification.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, route]) => ({ tag: route.tags[0], card: operation(path, method, route) })),
);

fill(
  landmark("page"),
  h("h1", `${specification.info.title} API ${specification.info.version}`),
  prose(specification.info.description),
  h("p", h("a", { href: "/openapi.json" }, "openapi.json")),
  [...new Set(operations.map(({ tag }) => tag))].map((tag) => [
    h("h2", tag),
    operations.filter((entry) => entry.tag === tag).map(({ card }) => card),
  ]),
  h("h2", "Types"),
  Object.entries(specification.components.schemas).map(schemaCard),
);
