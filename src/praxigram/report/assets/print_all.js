// Prints every view but the operators' own pages.
document.querySelector('.widget[data-kind="print_all"]').append(
  button("Print the whole report", async () => {
    const hidden = [...document.querySelectorAll(".view[hidden]:not(.sheet)")];
    hidden.forEach((view) => ((view.hidden = false), enhance(view)));
    addEventListener("afterprint", () => hidden.forEach((view) => (view.hidden = true)), { once: true });
    await Promise.all(hidden.map(unfold));
    print();
  }),
);
