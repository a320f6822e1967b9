// Turns an image's conflicts into the viewer's marks, in words.

import { fixed, whole } from "../../../playground/common/numbers.js";
import { sceneOf, shapesOf } from "../viewer/scene.js";
import { NO_CLASS, isolated } from "../widgets/parts.js";
import { sorted } from "../widgets/tables.js";
import { KIND_TITLES, className, conflictsOn, kindOf, partiesOf } from "./conflicts.js";

const ANONYMOUS_COLOURS = { own: "#2f8fff", gold: "#e3d000", others: "#19b978" };
const listFormat = new Intl.ListFormat("en-GB");

function fewOf(names) {
  const distinct = sorted([...new Set(names)], (name) => name).map(isolated);
  return listFormat.format(
    distinct.length > 3 ? [...distinct.slice(0, 2), `${whole(distinct.length - 2)} more`] : distinct,
  );
}

function whoIs(parties) {
  const named = parties.filter(({ layer }) => !layer.unnamed).map(({ layer }) => layer.name);
  const unnamed = parties.length - named.length;
  const rest = unnamed === 1 ? "another labeler" : `${whole(unnamed)} others`;
  return listFormat.format([...(named.length ? [fewOf(named)] : []), ...(unnamed ? [rest] : [])]);
}

// What a party says about the point at issue.
function claimOf(kind, { label, value }) {
  if (kind === "mismatching_heading") return `${value}\u00b0`;
  if (kind === "mismatching_attribute") return value === null ? "nothing" : `\u201c${isolated(value)}\u201d`;
  return isolated(label);
}

const sidesOf = (kind, parties) =>
  [...Map.groupBy(parties, (party) => claimOf(kind, party))].map(([claim, side]) => ({ claim, who: whoIs(side) }));

function disputeOf({ kind, blamed, parties }) {
  const sides = (some) =>
    sidesOf(kind, some)
      .map((side) => `${side.claim} from ${side.who}`)
      .join("; ");
  const claim = claimOf(kind, parties[0]);
  return blamed
    ? `${claim}, against ${sides(parties.filter((party) => claimOf(kind, party) !== claim))}`
    : sides(parties);
}

function findingOf(conflict) {
  const { kind, blamed, iou, attribute, parties, withGold } = conflict;
  const [label, others, overlap] = [isolated(parties[0].label), parties.slice(1), `IoU ${fixed(iou, 2)}`];
  switch (kind) {
    case "missing_annotation":
      return `the ${fewOf(others.map((party) => party.label))} that ${whoIs(others)} drew`;
    case "extra_annotation":
      if (withGold) return `the ${label} that gold did not draw`;
      return `the ${label} that ${others.length ? `only ${whoIs(others)} also` : "nobody else"} drew`;
    case "near_miss":
      return `the ${label} has only ${overlap} ${blamed ? `with ${whoIs(others)}` : `between ${whoIs(parties)}`}`;
    case "duplicate":
      return `the same ${label} twice, at ${overlap}`;
    case "mismatching_attribute":
      return `${isolated(attribute)} of the ${label} is ${disputeOf(conflict)}`;
    default:
      return disputeOf(conflict);
  }
}

// It goes on from the title: "Missed", "by B: the ship that A drew".
const sentenceOf = (conflict) =>
  `${conflict.blamed ? `by ${whoIs(conflict.parties.slice(0, 1))}` : "with no majority"}: ${findingOf(conflict)}`;

function markOf(conflict, number) {
  const { kind, blamed, parties, withGold } = conflict;
  const [own, ...rest] = parties;
  const others = kind === "extra_annotation" && withGold ? [] : rest;
  const shapes = [own, ...others].flatMap((party) => party.shapes);
  const tag = ({ who, claim }) => ({ text: `${who}: ${claim}` });
  const mark = {
    number,
    title: blamed ? KIND_TITLES[kind] : KIND_TITLES[kind].replace("Wrong", "Disputed"),
    text: sentenceOf(conflict),
    shapes,
    showsHeadings: kind === "mismatching_heading",
  };
  if (!blamed) return { ...mark, wrong: [], doubted: shapes, tags: sidesOf(kind, parties).map(tag) };
  const ownTag = {
    ...tag({ who: whoIs([own]), claim: own.shapes.length ? claimOf(kind, own) : "no box" }),
    wrong: true,
  };
  const doubted = own.shapes.length ? [] : shapes.slice(0, 1);
  return { ...mark, wrong: own.shapes, doubted, tags: [ownTag, ...sidesOf(kind, others).map(tag)] };
}

// A colleague's layer loses its name, its colour and its boxes' ids.
function anonymise(scene, labeler, gold) {
  for (const layer of scene.layers) {
    const role = layer.owner === labeler ? "own" : layer.owner === gold ? "gold" : "others";
    layer.colour = ANONYMOUS_COLOURS[role];
    if (role !== "own") Object.assign(layer, { name: role, anonymous: true, unnamed: role === "others" });
  }
}

function statusOf(data, image, scene, withGold, filteredOut) {
  if (scene.marks.length) return "Choose a conflict, or go to the next.";
  if (filteredOut) return "No conflict here fits the filter.";
  if (data.images.compared[image]) return "No conflicts.";
  if (!scene.layers.length) return "Not compared: nobody saw this image.";
  if (data.images.viewers[image] === 1)
    return `Not compared: only ${whoIs([{ layer: scene.layers[0] }])} saw this image.`;
  if (data.gold !== null && !withGold && !data.partial_gold) return "Not compared: gold did not see this image.";
  return shapesOf(scene).length ? "Not compared: every box here is ignored." : "Nobody drew a box.";
}

// The marks are the conflicts of `labeler`, or everybody's, that are `wanted`. A filter does not change their numbers.
export function markedScene(data, image, { labeler, wanted = () => true, anonymous = data.private }) {
  const { conflicts } = data;
  const scene = sceneOf(data.drawing, image);
  if (anonymous) anonymise(scene, labeler, data.gold);
  const layers = new Map(
    scene.layers.map((layer) => [layer.owner, { layer, byId: Map.groupBy(layer.shapes, (one) => one.id) }]),
  );
  const withGold = layers.has(data.gold);

  function conflictAt(at) {
    const { attribute, values } = conflicts.details[at] ?? {};
    const parties = partiesOf(data, at).map((party, place) => {
      const { layer, byId: shapesById } = layers.get(conflicts.party_labeler[party]);
      const shapes = shapesById.get(conflicts.party_box[party]) ?? [];
      return {
        layer,
        shapes,
        label: className(data, conflicts.party_class[party]).replace(NO_CLASS, "box"),
        value: values?.[place],
      };
    });
    return {
      kind: kindOf(data, at),
      blamed: conflicts.blamed[at],
      iou: conflicts.iou[at],
      attribute,
      parties,
      withGold,
    };
  }

  const own = conflictsOn(data, image, labeler);
  scene.marks = own.flatMap((at, place) => (wanted(at) ? [markOf(conflictAt(at), place + 1)] : []));
  scene.status = statusOf(data, image, scene, withGold, own.length > 0);
  return scene;
}
