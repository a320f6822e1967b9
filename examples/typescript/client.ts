// Calls every JSON route through types generated from the specification.
//   npm install && npm run build && npm start -- http://localhost:8000
import assert from "node:assert/strict";
import createClient from "openapi-fetch";
import type { components, paths } from "./build/rotiou.js";

const api = createClient<paths>({ baseUrl: process.argv[2] ?? "http://localhost:8000" });

async function ok<T>(call: Promise<{ data?: T; error?: unknown; response: Response }>): Promise<T> {
  const { data, error, response } = await call;
  if (data === undefined) throw new Error(JSON.stringify(error));
  console.log(response.status, new URL(response.url).pathname);
  return data;
}

const format = "opencv";
const large = [0, 0, 20, 20, 0];
const small = [0, 0, 10, 10, 30];
const pair: components["schemas"]["PairsRequest"] = { format, a: [large], b: [small] };

assert.equal((await ok(api.GET("/healthz"))).status, "ok");
assert.equal((await ok(api.GET("/readyz"))).status, "ready");
for (const path of ["/iou", "/iof", "/giou", "/diou", "/ciou"] as const) {
  assert.deepEqual((await ok(api.POST(path, { body: pair }))).values, [0.25]);
}
assert.deepEqual((await ok(api.POST("/ios", { body: pair }))).values, [1]);
assert.deepEqual((await ok(api.POST("/loss", { body: pair }))).values, [0.75]);

const matrix = await ok(api.POST("/matrix", { body: { format, a: [large, small], min_value: 0.5 } }));
assert.ok(typeof matrix !== "string" && "rows" in matrix);
assert.deepEqual(matrix.rows, [0, 1]);

const kept = await ok(api.POST("/nms", { body: { format, boxes: [large, small], scores: [0.6, 0.9], threshold: 0.2 } }));
assert.deepEqual(kept.keep, [1]);

const triangle = [[0, 0], [4, 0], [0, 4]];
const outlines = await ok(api.POST("/iou", { body: { format: "polygon", a: [triangle], b_convention: "xyxy", b: [[0, 0, 4, 4]] } }));
assert.deepEqual(outlines.values, [0.5]);

const upright = await ok(api.POST("/convert", { body: { format, boxes: [large], to: { format: "xyxy" } } }));
assert.deepEqual(upright.boxes, [[-10, -10, 10, 10]]);

assert.equal((await ok(api.POST("/match", { body: { ...pair, threshold: 0.25 } }))).f1, 1);

const images = [
  { id: 1, annotations: [{ labeler: "A", boxes: [large, [50, 50, 9, 9, 0]] }, { labeler: "B", boxes: [large] }] },
];
const report = await ok(api.POST("/agreement", { body: { format, images } }));
assert.ok(typeof report !== "string");
assert.deepEqual(report.conflicts?.map((conflict) => [conflict.type, conflict.labeler]), [["missing_annotation", "B"]]);

const fused = await ok(api.POST("/consensus", { body: { format, images, min_votes: 2 } }));
assert.deepEqual(fused.images[0].objects.map((object) => object.box), [large]);

const detected = [{ id: 1, annotations: [{ labeler: "A", boxes: [large] }, { labeler: "model", boxes: [large], scores: [0.9] }] }];
const evaluation = await ok(api.POST("/evaluate", { body: { format, images: detected, gold: "A", protocol: "voc" } }));
assert.ok(typeof evaluation !== "string");
assert.equal(evaluation.models[0].map, 1);

const requests = [{ path: "/iou", body: pair }, { path: "/iou", body: { ...pair, b: [[0, 0, -1, 1, 0]] } }];
const batch = await ok(api.POST("/batch", { body: { requests } }));
assert.deepEqual(batch.results.map((result) => result.status), [200, 422]);

const { error } = await api.POST("/iou", { body: { ...pair, b: [[0, 0, -1, 1, 0]] } });
assert.deepEqual(error?.detail[0].loc, ["body", "b", 0]);
