// The lessons. A guess and its reveal are kept for as long as the browser's tab is open.
{
  const menu = byId("lessons-lesson");
  const holder = byId("lessons-page");
  const recall = (title) => JSON.parse(sessionStorage.getItem(`lesson ${title}`)) ?? {};

  function offerWhatIsDone() {
    lessonOptions.filter((option) => recall(option.dataset.title).isRevealed).forEach(offerLesson);
    byId("lessons-next").hidden = !(holder.querySelector("iframe") && recall(menu.value).isRevealed);
  }

  function open() {
    state.lesson = menu.value;
    remember();
    holder.innerHTML = menu.value
      ? "<p role='status'>Simulating this lesson's classes…</p>"
      : "<p>Each lesson tells a story, asks for your guess, and then shows the truth.</p>";
    offerWhatIsDone();
    ask("lessons-asked", menu.value);
  }

  function follow({ target: frame }) {
    const page = frame.contentDocument.documentElement;
    const choices = [...page.querySelectorAll("[name=guess]")];
    const reveal = page.querySelector("#reveal");
    const { guess, isRevealed } = recall(frame.title);
    if (choices[guess]) choices[guess].checked = true;
    reveal.open = Boolean(isRevealed);

    function keep() {
      const now = { guess: choices.findIndex((each) => each.checked), isRevealed: reveal.open };
      sessionStorage.setItem(`lesson ${frame.title}`, JSON.stringify(now));
      offerWhatIsDone();
    }

    page.addEventListener("change", keep);
    reveal.addEventListener("toggle", keep);
    new ResizeObserver(() => (frame.style.height = `${page.offsetHeight + 1}px`)).observe(page);
  }

  Shiny.addCustomMessageHandler("lesson", ({ title, page }) => {
    if (title !== menu.value) return;
    holder.innerHTML = page;
    holder.querySelector("iframe")?.addEventListener("load", follow);
  });

  menu.addEventListener("change", open);
  offerWhatIsDone();

  starters.Lessons = () => {
    if (offers(menu, state.lesson)) menu.value = state.lesson;
    else if (state.lesson) leaveOut("lesson", state.lesson);
    open();
  };
}
