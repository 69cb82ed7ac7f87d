// The panels of jobs and of problems, and the choice among all four.

const PANELS = { events: loadEvents, trying: loadTrial, jobs: loadJobs, problems: loadProblems };
const STATUS_TONES = { running: "busy", succeeded: "good", failed: "bad" };
const JOB_PURPOSES = {
  reconcile: "Checks the sheet against the stored events, and mends it.",
  archive: "Moves old months to the archives.",
  backfill: "Pulls past events from the real API.",
  poll: "Asks the real API for new and changed records.",
  drive: "Imports the files in its Drive folder.",
  push: "Sends rows to the real API.",
  summary: "Works the summary out again.",
  dashboard: "Works the summaries out again, and draws them.",
  lookups: "Fills the cells that wait for a list.",
  job: "Runs your own code.",
};
let openedPanel = "events";

function openPanel(name) {
  openedPanel = name;
  for (const button of $("panels").children) {
    button.ariaSelected = button.name === name;
    $(button.name).hidden = button.name !== name;
  }
  return PANELS[name]();
}

// Each job has an element of its own, so that one's progress does not redraw another's button.
async function loadJobs() {
  const jobs = await ask("jobs");
  const names = jobs.map((job) => job.name);
  redraw($("jobs"), names, () => names.map(() => make("div.item.padded")));
  jobs.forEach((job, place) => redraw($("jobs").children[place], job, jobView));
}

function jobView(job) {
  const isRunning = job.status === "running";
  const onclick = () => ask("run", { name: job.name }).then(loadJobs);
  const button = { onclick, disabled: isRunning, ariaLabel: `Run ${job.name}` };
  const counts = (job.counts ?? []).map(
    ([kind, count]) => `${kind.replaceAll("_", " ")}: ${count.toLocaleString()}`,
  );
  const facts = [job.updated_at && timeOf(job.updated_at), ...counts].filter(Boolean);
  return [
    make(
      "div.line",
      {},
      make("strong.grows", {}, job.name),
      pill(job.status ?? "not run yet", STATUS_TONES[job.status] ?? "idle"),
      job.canRun && make("button", button, "Run"),
    ),
    make("div.quiet", {}, JOB_PURPOSES[job.name.split(":")[0]]),
    isRunning && make("progress", job.progress === null ? {} : { value: job.progress }),
    make("div.quiet", {}, facts.join(" · ")),
    job.message && make(`p.box.${isRunning ? "busy" : "bad"}`, {}, job.message),
  ];
}

async function loadProblems() {
  const problems = await ask("problems");
  const count = problems.filter((problem) => problem.needsPerson).length;
  Object.assign($("problem-count"), { textContent: count, hidden: !count });
  const advice = "Add --local to a command, so that it acts here and not on your deployment.";
  redraw($("problems"), problems, () => [
    ...problems.map(problemView),
    make("p.empty", {}, problems.length ? advice : "Nothing needs you."),
  ]);
}

function problemView({ title, subject, fix, detail, needsPerson }) {
  const heading = [make("strong", {}, title), make("code.grows", {}, subject)];
  return make(
    "div.item.padded",
    {},
    make("div.line", {}, heading),
    make(`p.box.${needsPerson ? "bad" : "idle"}`, {}, fix),
    detail && make("div.quiet", {}, detail),
  );
}

$("toggle-panels").onclick = ({ target }) => {
  const isHidden = $("panels").parentElement.toggleAttribute("hidden");
  target.textContent = isHidden ? "Show the panels" : "Hide the panels";
};
for (const button of $("panels").children) button.onclick = () => openPanel(button.name);
