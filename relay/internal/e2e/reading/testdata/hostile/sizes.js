// Each builder puts megabytes in one place. The text is out of view, which puts off its layout.
const huge = "word ".repeat(new URLSearchParams(location.search).get("megabytes") * 200_000);
const add = (tag) => document.getElementById("nest").appendChild(document.createElement(tag));
const builders = {
  attributes() {
    const link = add("a");
    link.append("Link");
    link.href = `/${huge.slice(0, 1_000_000)}`;
    for (const name of ["aria-label", "title", "data-x"]) link.setAttribute(name, huge);
    add("progress").ariaValueText = huge;
    const button = add("button");
    for (const name of ["role", "aria-labelledby"]) button.setAttribute(name, huge);
  },
  title() {
    document.title = huge;
  },
  text() {
    const box = add("p");
    box.style.cssText = "content-visibility: auto; margin-top: 9000px";
    box.append(huge);
  },
};
builders[location.hash.slice(1)]();
