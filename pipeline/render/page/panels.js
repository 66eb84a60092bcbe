// The buttons that open and close the panels. A phone has room for one panel at a time.

// As in page.css.
const phone = matchMedia("(max-width: 44rem)");

function addPanels(hasBalance, onChange) {
  const tabs = [...document.querySelectorAll("nav button")];
  const isOpen = (tab) => tab.ariaPressed === "true";
  function open(isWanted) {
    for (const tab of tabs) {
      tab.ariaPressed = isWanted(tab);
      byId(tab.value).hidden = !isOpen(tab);
    }
  }
  function reset() {
    const first = hasBalance && !phone.matches ? ["legend", "balance"] : ["legend"];
    open(({ value }) => first.includes(value));
  }
  for (const pressed of tabs) {
    pressed.hidden = pressed.value === "balance" && !hasBalance;
    pressed.onclick = () => {
      // On a phone the card lies over the panel, so a press must uncover that and not close it.
      const isCovered = phone.matches && !byId("card").hidden;
      open((tab) => (tab === pressed ? isCovered || !isOpen(tab) : isOpen(tab) && !phone.matches));
      onChange();
    };
  }
  phone.onchange = () => {
    reset();
    onChange();
  };
  reset();
}
