// A worker's timer keeps its pace in a hidden tab, where the page's own all but stop.
setInterval(() => postMessage(null), 25);
