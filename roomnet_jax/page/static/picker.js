// A row of pictures to choose from: the samples, and the user's own.

import { element } from "./report.js";

export class Picker {
  // Each sample has a name, a picture and a width in metres.
  constructor(row, samples, onChoice) {
    Object.assign(this, { row, samples, onChoice });
    this.reset();
  }

  reset() {
    this.row.replaceChildren(...this.samples.map((each) => this.button(each)));
    this.mark(this.row.firstChild, this.samples[0]);
  }

  add(file) {
    const button = this.button({ name: file.name, picture: file, width: 1 });
    this.row.append(button);
    button.click();
  }

  button(choice) {
    const button = Object.assign(element("button"), { title: choice.name });
    button.style.backgroundImage = `url(${choice.picture.toDataURL?.() ?? URL.createObjectURL(choice.picture)})`;
    button.onclick = () => {
      this.mark(button, choice);
      this.onChoice(choice);
    };
    return button;
  }

  mark(button, choice) {
    this.chosen = choice;
    for (const each of this.row.children) each.ariaPressed = each === button;
  }
}
