// Each builder hangs something very deep below #nest.
const builders = {
  elements(parent) {
    for (let i = 0; i < 1500; i++) {
      parent = parent.appendChild(document.createElement("div"));
      parent.role = "group";
    }
    parent.append("The bottom");
    let hidden = document.createElement("div");
    for (let i = 0; i < 5000; i++) {
      const outer = document.createElement("div");
      outer.append(hidden);
      hidden = outer;
    }
    hidden.hidden = true;
    hidden.id = "label";
    parent.append(hidden);
    parent.appendChild(document.createElement("button")).setAttribute("aria-labelledby", "label");
  },
  shadows(parent) {
    for (let i = 0; i < 1000; i++) {
      parent = parent.appendChild(document.createElement("span")).attachShadow({ mode: "closed" });
    }
    parent.append("The bottom");
  },
  frames(parent) {
    for (let i = 0; i < 40; i++) {
      parent = parent.appendChild(document.createElement("iframe")).contentDocument.body;
    }
    parent.append("The bottom");
  },
};
builders[location.hash.slice(1)](document.getElementById("nest"));
