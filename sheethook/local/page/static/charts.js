// Draws a tab's charts with Chart.js, in the colours that Sheets gives them.

const COLOURS = [
  "#4285f4", "#ea4335", "#fbbc04", "#34a853", "#ff6d01",
  "#46bdc6", "#7baaf7", "#f07b72", "#fcd04f", "#71c287",
];

function drawCharts(charts) {
  redraw($("charts"), charts, () => {
    Object.values(Chart.instances).forEach((old) => old.destroy());
    return charts.map(drawChart);
  });
}

function drawChart(chart) {
  const canvas = make("canvas", { width: chart.width, height: chart.height });
  Object.assign(canvas, { role: "img", ariaLabel: chart.title });
  const datasets = chart.series.map((series, place) => ({
    label: series.name,
    data: series.numbers,
    yAxisID: series.isOnRight ? "right" : "y",
    backgroundColor: COLOURS[place % COLOURS.length],
    borderColor: COLOURS[place % COLOURS.length],
    borderWidth: chart.isLine ? 2 : 0,
    borderRadius: 2,
    pointRadius: 2,
    maxBarThickness: 64,
  }));
  const tip = ({ dataset, datasetIndex, dataIndex }) =>
    `${dataset.label} ${chart.series[datasetIndex].texts[dataIndex]}`;
  const title = { display: true, text: chart.title, align: "start", padding: { bottom: 16 } };
  new Chart(canvas, {
    type: chart.isLine ? "line" : "bar",
    data: { labels: chart.labels, datasets },
    options: {
      responsive: false,
      animation: false,
      layout: { padding: 16 },
      scales: scalesOf(chart),
      plugins: {
        title: { ...title, font: { size: 16, weight: "normal" } },
        legend: { display: chart.hasLegend, position: "bottom", labels: { boxWidth: 12 } },
        tooltip: { callbacks: { label: tip } },
      },
    },
  });
  return make("div.chart", {}, canvas);
}

function scalesOf(chart) {
  const left = chart.series.find((series) => !series.isOnRight);
  const right = chart.series.find((series) => series.isOnRight);
  const scales = { x: { grid: { display: false } } };
  if (left) scales.y = axisOf(left);
  if (right) scales.right = { ...axisOf(right), position: "right", grid: { display: false } };
  return scales;
}

// An axis takes the currency or the percent sign from around a figure of its first series.
function axisOf(series) {
  const example = series.texts[series.numbers.findIndex((number) => number > 0)] ?? "";
  const [, before = "", after = ""] = example.match(/^(\D*).*\d(\D*)$/) ?? [];
  const scale = after.includes("%") ? 100 : 1;
  const callback = (number) =>
    (number < 0 ? "-" : "") + before + Math.abs(number * scale).toLocaleString() + after;
  return { beginAtZero: true, border: { display: false }, ticks: { callback, maxTicksLimit: 6 } };
}
