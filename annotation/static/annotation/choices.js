// The keys of classes and of a scale's points.
import { answerByTyping } from "./typing.js";

const groups = [...document.querySelectorAll("[role=radiogroup]")];
const optionsOf = (group) => [...group.querySelectorAll("input")];

answerByTyping({
  questions: () => groups,
  keys: optionsOf(groups[0]).map((option) => option.dataset.key),
  answer: (group, key) => optionsOf(group).forEach((option) => (option.checked = option.dataset.key === key)),
  isAnswered: (group) => group.querySelector(":checked"),
  focus: (group) => (group.querySelector(":checked") ?? optionsOf(group)[0]).focus(),
});
