// "Your course": buttons in an answer, and dimming an answer before the server hears of a change.
{
  const course = document.querySelector(".course");
  const seen = new WeakSet();
  let wantsAudit = false;

  function holds(name, texts) {
    const held = [$(byId(`course-${name}`)).val() ?? []].flat().filter((text) => text.trim());
    return held.length === texts.length && held.every((text) => texts.includes(text));
  }

  function bringIntoView(result) {
    const audit = result.querySelector("#audit");
    if (audit) audit.open = true;
    if (document.activeElement.matches("select, [type=text]")) return; // the visitor has moved on
    result.focus({ preventScroll: true });
    ((wantsAudit && audit) || result).scrollIntoView({ behavior: "instant", block: "nearest" });
  }

  function refresh() {
    const isUploading = [...course.querySelectorAll(".progress.active")].some(
      (bar) => bar.style.visibility === "visible",
    );
    for (const result of course.querySelectorAll(".result")) {
      const chosen = Object.entries(JSON.parse(result.dataset.chosen ?? "{}"));
      const isCurrent = chosen.every(([name, texts]) => holds(name, texts));
      dim(result, isUploading || "outdated" in result.dataset || !isCurrent);
      if (!seen.has(result) && !result.inert) {
        seen.add(result);
        result.dataset.since = Date.now();
        namedIn(result.querySelector("[role=alert]")?.textContent ?? "", course).forEach(unfold);
        bringIntoView(result);
      }
    }
  }

  // A file is no value to compare, so what is on show when one changes is outdated for good.
  function outdate() {
    for (const result of course.querySelectorAll(".result")) result.dataset.outdated = "";
    refresh();
  }

  setInterval(() => {
    const clock = course.querySelector("[data-since] .elapsed");
    const since = clock?.closest(".result").dataset.since;
    if (clock) clock.textContent = `${Math.round((Date.now() - since) / 1000)} seconds so far`;
  }, 1000);

  new MutationObserver(refresh).observe(course, { childList: true, subtree: true });
  $(course).on("input change", refresh).on("change", "[type=file]", outdate);
  $(course).on("click", "#course-example", outdate);
  $(course).on("click", "#course-go", () => (wantsAudit = false));

  $(course).on("click", "[data-changes]", ({ currentTarget: button }) => {
    const changes = JSON.parse(button.dataset.changes);
    wantsAudit = "replications" in changes;
    for (const [name, texts] of Object.entries(changes)) {
      if (texts.length && !wantsAudit) unfold(byId(`course-${name}`));
    }
    outdate();
    ask("course-changes", changes);
  });

  $(course).on("click", "[data-control]", ({ currentTarget: button }) => {
    const control = byId(`course-${button.dataset.control}`);
    unfold(control);
    if (control.type === "file") control.click();
    else (control.selectize ?? control).focus();
  });
}
