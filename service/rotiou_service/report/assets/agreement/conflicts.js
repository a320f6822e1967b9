// Reads the columns of conflicts that report/tables.py wrote: whom each concerns, and which fit a filter.

import { range, whole } from "../../../playground/common/numbers.js";
import { NO_CLASS, tally } from "../widgets/parts.js";

export const KIND_TITLES = {
  missing_annotation: "Missed",
  extra_annotation: "Extra box",
  mismatching_label: "Wrong class",
  near_miss: "Near miss",
  duplicate: "Duplicate",
  mismatching_heading: "Wrong heading",
  mismatching_attribute: "Wrong attribute",
};
// As in "3 missed" and "2 extra".
export const kindCount = (kind, count) => `${whole(count)} ${KIND_TITLES[kind].toLowerCase().replace(" box", "")}`;

export const className = (data, index) => data.classes[index] ?? NO_CLASS;
export const kindOf = ({ conflicts }, at) => conflicts.types[conflicts.type[at]];
export const partiesOf = ({ conflicts }, at) => range(conflicts.first_party[at], conflicts.first_party[at + 1]);

// Indices into `data.classes`, of the parties who drew a box.
export function classesOf(data, at) {
  const { party_box: boxes, party_class: classes } = data.conflicts;
  return partiesOf(data, at)
    .filter((party) => boxes[party] !== null)
    .map((party) => classes[party]);
}

// Where no side has a majority, every side is to be checked.
function concerns(data, at, labeler) {
  const { blamed, first_party: firstParty, party_labeler: labelers } = data.conflicts;
  return blamed[at]
    ? labelers[firstParty[at]] === labeler
    : partiesOf(data, at).some((party) => labelers[party] === labeler);
}

// Everybody's if `labeler` is null.
export function conflictsOn(data, image, labeler) {
  const all = range(data.images.first_conflict[image], data.images.first_conflict[image + 1]);
  return labeler === null ? all : all.filter((at) => concerns(data, at, labeler));
}

// By labeler, the conflicts with no majority that they are a side of.
export function tiedCounts(data) {
  const tied = range(0, data.conflicts.blamed.length).filter((at) => !data.conflicts.blamed[at]);
  return new Map(tally(tied.flatMap((at) => partiesOf(data, at).map((party) => data.conflicts.party_labeler[party]))));
}

// `drawnAs` is the class that the labeler to check gave, and `mixedWith` one that anybody gave.
export function conflictFilter(data, { kinds, label, drawnAs, mixedWith }) {
  return (at) => {
    if (kinds.length && !kinds.includes(kindOf(data, at))) return false;
    if (label === "") return true;
    const names = classesOf(data, at).map((index) => className(data, index));
    const gave = drawnAs === "" || (data.conflicts.blamed[at] && names[0] === drawnAs);
    return gave && names.includes(label) && (mixedWith === "" || names.includes(mixedWith));
  };
}
