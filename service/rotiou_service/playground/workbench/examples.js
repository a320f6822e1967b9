// Pairs to start from. Each is rewritten in the chosen format, unless it needs its own.

const rectangles = (a, b) => ({ format: "opencv", a, b });

// prettier-ignore
export const EXAMPLES = {
  Overlapping: rectangles([260, 195, 250, 190, -15], [385, 235, 320, 110, 25]),
  Crossed: rectangles([320, 200, 380, 60, 30], [320, 200, 380, 60, -30]),
  Nested: rectangles([320, 210, 240, 240, 0], [320, 210, 120, 120, 30]),
  Apart: rectangles([170, 150, 180, 100, -20], [470, 260, 180, 110, 35]),
  Polygons: {
    format: "polygon",
    needsOwnFormat: true,
    a: [140, 100, 380, 100, 380, 180, 240, 180, 240, 320, 140, 320],
    b: [200, 140, 440, 130, 500, 260, 340, 330, 190, 260],
  },
  Hole: {
    format: "geojson",
    needsOwnFormat: true,
    a: {
      type: "Polygon",
      coordinates: [
        [[140, 80], [400, 80], [400, 320], [140, 320], [140, 80]],
        [[210, 150], [210, 250], [330, 250], [330, 150], [210, 150]],
      ],
    },
    b: { type: "Polygon", coordinates: [[[260, 200], [500, 110], [500, 300], [260, 200]]] },
  },
};
