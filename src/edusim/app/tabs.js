// The playground's form sends all its edits as one input, so that a setting always arrives whole.
(() => {
  const PAUSE_MILLISECONDS = 150;
  const editsByForm = new WeakMap();
  let timer;

  function send(form, values) {
    editsByForm.set(form, values);
    clearTimeout(timer);
    const message = { token: form.dataset.token, values };
    timer = setTimeout(() => Shiny.setInputValue(form.dataset.edits, message), PAUSE_MILLISECONDS);
  }

  function edited({ target: field, type }) {
    const form = field.form;
    // Equations are sent when their box is left, and not while they are half written.
    if (!form?.dataset.edits || (field.type === "textarea" && type === "input")) return;
    let value = field.type === "checkbox" ? field.checked : field.value;
    if (field.type === "range") {
      value = field.valueAsNumber;
      field.parentElement.querySelector("output").value = value;
    }
    send(form, { ...editsByForm.get(form), [field.dataset.key]: value });
  }

  document.addEventListener("input", edited);
  document.addEventListener("change", edited);
  document.addEventListener("reset", ({ target }) => target.dataset.edits && send(target, {}));
  document.addEventListener("submit", (event) => {
    if (event.target.dataset.edits) event.preventDefault();
  });

  // A lesson's frame is as tall as its page. The lesson is done once its last heading shows.
  function follow({ target: frame }) {
    if (!frame.dataset?.lesson) return;
    const page = frame.contentDocument.documentElement;
    new ResizeObserver(() => {
      frame.style.height = `${page.offsetHeight + 1}px`;
      if ([...page.querySelectorAll("h2")].at(-1)?.checkVisibility()) {
        Shiny.setInputValue(frame.dataset.revealed, frame.dataset.lesson);
      }
    }).observe(page);
  }

  document.addEventListener("load", follow, { capture: true });
})();
