// Names on the map. One that would cover another is counted behind that one instead.

const WIDEST = 140;
const HEIGHT = 13;
/** The room for that count. */
const MARGIN = 12;

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {{text: string, x: number, y: number, colour: string}[]} labels the most important first
 */
export function drawLabels(pen, labels) {
  /** @type {((typeof labels)[0] & {half: number, more: number})[]} */
  const placed = [];
  for (const label of labels) {
    const half = Math.min(pen.measureText(label.text).width, WIDEST) / 2 + MARGIN;
    const rival = placed.find(
      (it) => Math.abs(it.x - label.x) < it.half + half && Math.abs(it.y - label.y) < HEIGHT,
    );
    if (rival) rival.more += 1;
    else placed.push({ ...label, half, more: 0 });
  }
  pen.textAlign = "center";
  for (const { text, x, y, colour, half, more } of placed) {
    pen.fillStyle = colour;
    pen.fillText(more ? `${text} +${more}` : text, x, y, 2 * half);
  }
}
