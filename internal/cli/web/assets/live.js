// Keeps the page current. It fetches the page again, which costs the hub nothing, and changes only what differs,
// so the focus, the selection and what the user has typed all stay.

const interval = 2000;
const timeout = 10000;
const typingPause = 150;

// A static page takes only the state of the hub, from a page that has nothing else.
const pulseURL = document.body.dataset.pulse;
const regions = pulseURL ? ['pulse', 'banners'] : ['pulse', 'banners', 'sections', 'main'];

let latestRequest = 0;
let updatedAt = new Date();
let nextRefresh;

// fetchPage returns one of our pages. It throws for any other answer, such as that of a new run with another token.
export async function fetchPage(url, options) {
  const response = await fetch(url, options);
  const text = await response.text();
  const page = new DOMParser().parseFromString(text, 'text/html');
  if (!page.getElementById('main')) {
    throw new Error(text);
  }
  return page;
}

export async function refresh() {
  clearTimeout(nextRefresh);
  if (document.hidden) {
    return;
  }
  const request = ++latestRequest;
  const page = await fetchPage(pulseURL ?? location.href, {signal: AbortSignal.timeout(timeout)}).catch(() => null);
  if (request !== latestRequest) {
    return;
  }

  if (page) {
    show(page);
  }
  showOffline(!page);
  nextRefresh = setTimeout(refresh, interval);
}

function show(page) {
  updatedAt = new Date();
  const focused = document.activeElement;
  for (const id of regions) {
    updateChildren(document.getElementById(id), page.getElementById(id));
  }
  // An element loses the focus when its row is moved.
  if (focused?.isConnected && focused !== document.activeElement) {
    focused.focus({preventScroll: true});
  }
  if (!pulseURL) {
    document.title = page.title;
  }
}

function showOffline(isOffline) {
  const banner = document.getElementById('offline');
  banner.querySelector('time').textContent = updatedAt.toLocaleString();
  banner.hidden = !isOffline;
  document.body.classList.toggle('offline', isOffline);
}

function updateChildren(parent, wanted) {
  const wantedChildren = [...wanted.childNodes];
  const wantedIDs = new Set(wantedChildren.map((child) => child.id));
  for (const child of [...parent.children]) {
    if (child.id && !wantedIDs.has(child.id)) {
      child.remove();
    }
  }

  let current = parent.firstChild;
  for (const child of wantedChildren) {
    const match = findMatch(current, child);
    if (match) {
      update(match, child);
    }
    if (match && match === current) {
      current = current.nextSibling;
    } else {
      parent.insertBefore(match ?? child, current);
    }
  }
  while (current) {
    const surplus = current;
    current = current.nextSibling;
    surplus.remove();
  }
}

// findMatch returns the node that is to become the wanted one, or null. Only an element with an ID is looked for further on.
function findMatch(first, wanted) {
  for (let node = first; node; node = node.nextSibling) {
    if (isSameElement(node, wanted)) {
      return node;
    }
    if (!wanted.id) {
      break;
    }
  }
  return null;
}

// A link with another target is another link, so a button never changes its meaning under the user's focus.
function isSameElement(a, b) {
  return a.nodeName === b.nodeName && a.id === b.id && targetOf(a) === targetOf(b);
}

// targetOf leaves out the state in which an action's subject was seen, since that changes while the action stays the same.
function targetOf(node) {
  const query = new URLSearchParams(node.search);
  query.delete('seen');
  return `${node.pathname}?${query}`;
}

function update(node, wanted) {
  if (node.isEqualNode(wanted)) {
    return;
  }
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = wanted.nodeValue;
    return;
  }

  for (const name of node.getAttributeNames()) {
    // The user opens a <details>.
    if (!wanted.hasAttribute(name) && name !== 'open') {
      node.removeAttribute(name);
    }
  }
  for (const {name, value} of wanted.attributes) {
    if (node.getAttribute(name) !== value) {
      node.setAttribute(name, value);
    }
  }
  updateChildren(node, wanted);
}

// The filter goes into the address, so that every view has a link.
function applyFilter(form) {
  const filled = [...new FormData(form)].filter(([, value]) => value !== '');
  const url = new URL(form.action);
  url.search = new URLSearchParams(filled);
  history.replaceState(null, '', url);

  clearTimeout(nextRefresh);
  nextRefresh = setTimeout(refresh, typingPause);
}

for (const type of ['input', 'submit']) {
  document.addEventListener(type, (event) => {
    const form = event.target.closest('#filter');
    if (form) {
      event.preventDefault();
      applyFilter(form);
    }
  });
}

document.addEventListener('keydown', (event) => {
  const search = document.getElementById('search');
  const isTyping = event.target.matches('input, select');
  if (event.key === '/' && search && !isTyping) {
    event.preventDefault();
    search.focus();
  }
});

document.addEventListener('visibilitychange', refresh);
document.body.classList.add('live');
nextRefresh = setTimeout(refresh, interval);
