// What is known of a connection, in words. What the capture does not show is not given a figure.

import { summary } from "./data.js";
import { formatCount, plural } from "./ui.js";

/** @import { Connection } from "./data.js" */

/** @param {Connection} connection */
export const nameOfConnection = ({ number, player, client }) => `${number}  ${player ?? client}`;

/** @param {Connection} connection */
export const isDecoded = ({ ways }) => ways.some(({ packets }) => packets > 0);

/** @param {Connection} connection */
export function describeConnection(connection) {
  const { client, server, sealed, layout, layout_from, map, ways, ending } = connection;
  const undecoded = ways[0].undecoded + ways[1].undecoded;
  const format = layout_from === "assumed" ? "5.1 or 5.7" : layout;
  const [down, up] = ways.map(({ lost, packets, missing }, way) =>
    // Only the packets that go back tell of losses.
    ways[1 - way].packets && packets + missing
      ? `${((100 * lost) / Math.max(lost, packets + missing)).toFixed(1)}%`
      : "unknown",
  );
  const traffic = [
    `${sealed ? "sealed" : "plain"} ${format}`,
    `lost ${down} to client, ${up} to server`,
    `${formatCount(ways[0].resent + ways[1].resent)} resent`,
  ];
  const facts = [
    `${client} \u2192 ${server}`,
    ...(isDecoded(connection) ? traffic : [sealed && "sealed", "no packet decoded"]),
    undecoded && `${plural(undecoded, "datagram")} undecoded`,
    map && `map ${map}`,
    ending && `ended: ${ending.reason}${ending.detail && ` (${ending.detail})`}`,
  ];
  return facts.filter(Boolean).join(" \u00b7 ");
}

/** Why a connection has no lane to show. @param {Connection} connection @param {string} query */
export function explainNoLanes(connection, query) {
  if (!isDecoded(connection))
    return "No packet of this connection is decoded, so its channels are unknown.";
  if (query.trim()) return `Nothing on this connection matches \u201c${query.trim()}\u201d.`;
  return summary.filters.length
    ? "No channel of this connection passes the filter."
    : "No channels.";
}

export function describeFilters() {
  if (summary.filters.length === 0) return "";
  const rest = summary.has_connection_losses
    ? ""
    : " The chart marks no losses, and counts other actors among the rest.";
  return `Filtered by ${summary.filters.join(" ")}. The timeline and the tables by class, property and actor have only what passes.${rest}`;
}
