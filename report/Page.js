// The page's controls. Every figure is in the document already: this only hides, sorts and moves.
'use strict';

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 * @returns {HTMLElement[]}
 */
function all(selector, within = document) {
  return /** @type {HTMLElement[]} */ (Array.from(within.querySelectorAll(selector)));
}

/**
 * The event's target or its nearest ancestor that matches.
 * @param {Event} event
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
function hit(event, selector) {
  return event.target instanceof Element ? event.target.closest(selector) : null;
}

/** @param {KeyboardEvent} event */
function isPlainKey(event) {
  return !event.ctrlKey && !event.metaKey && !event.altKey;
}

/** Follows the system's theme until the button is pressed. */
function setUpTheme() {
  const [button] = all('#theme');
  const system = matchMedia('(prefers-color-scheme: dark)');
  /** @param {boolean} [dark] The other theme, if absent. */
  const show = (dark) => {
    const isDark = document.documentElement.classList.toggle('dark', dark);
    button.setAttribute('aria-pressed', String(isDark));
  };
  show(system.matches);
  system.addEventListener('change', () => show(system.matches));
  button.addEventListener('click', () => show());
}

/** The list of kernels, which can be sorted and searched, and is cut short at first. */
class KernelList {
  /** @param {HTMLElement} list */
  constructor(list) {
    this.list = list;
    this.rows = all('.kernel', list);
    this.limit = 20;
    this.search = /** @type {HTMLInputElement} */ (all('#find')[0]);
    this.titles = all('.titles button');
    this.titles.forEach((title, column) => {
      title.addEventListener('click', () => this.sort(column));
    });
    this.search.addEventListener('input', () => this.update());
    all('#show-all')[0].addEventListener('click', () => {
      const [firstHidden] = all('.kernel[hidden] > summary', list);
      this.showAll();
      firstHidden.focus();
    });
    document.addEventListener('keydown', (event) => {
      if (event.key === '/' && isPlainKey(event) && event.target !== this.search) {
        event.preventDefault();
        this.search.focus();
      }
    });
    this.update();
  }

  /**
   * @param {HTMLElement} row
   * @param {number} column
   */
  static cell(row, column) {
    return row.children[0].children[column].getAttribute('data-value') || '';
  }

  /**
   * Figures start with the largest, and a second click reverses. Unknown values always go last.
   * @param {number} column
   */
  sort(column) {
    const title = this.titles[column];
    const isText = title.classList.contains('text');
    const rising = title.dataset.order ? title.dataset.order === 'falling' : isText;
    this.titles.forEach((each) => {
      delete each.dataset.order;
      each.removeAttribute('aria-description');
    });
    title.dataset.order = rising ? 'rising' : 'falling';
    title.setAttribute('aria-description', `sorted, ${title.dataset.order}`);
    const words = new Intl.Collator('en', { numeric: true });
    this.rows.sort((first, second) => {
      const a = KernelList.cell(first, column);
      const b = KernelList.cell(second, column);
      if (!a || !b) return Number(!a) - Number(!b);
      return (rising ? 1 : -1) * (isText ? words.compare(a, b) : Number(a) - Number(b));
    });
    this.list.append(...this.rows);
    this.update();
  }

  showAll() {
    this.limit = Infinity;
    this.update();
  }

  update() {
    const wanted = this.search.value.trim().toLowerCase();
    let matches = 0;
    for (const row of this.rows) {
      const isMatch = KernelList.cell(row, 0).toLowerCase().includes(wanted);
      matches += Number(isMatch);
      row.hidden = !isMatch || matches > this.limit;
    }
    const shown = Math.min(matches, this.limit);
    all('#show-all')[0].hidden = shown === matches;
    const total = this.rows.length;
    all('#count')[0].textContent = shown < total ? `${shown} of ${total}` : '';
  }
}

/** The roofline: zooming, panning, switches, and the figures of the kernel that is pointed at. */
class Roofline {
  /** @param {HTMLElement} stage */
  constructor(stage) {
    this.stage = stage;
    this.svg = /** @type {SVGSVGElement} */ (stage.querySelector('svg'));
    this.tip = all('.tip', stage)[0];
    const frame = all('#frame rect')[0];
    const [x, y, width, height] = ['x', 'y', 'width', 'height'].map((name) =>
      Number(frame.getAttribute(name)));
    this.frame = new DOMRect(x, y, width, height);
    this.view = { zoom: 1, x: 0, y: 0 };
    // The browser's own tooltip would cover ours.
    for (const title of all('title', stage)) {
      const kernel = /** @type {Element} */ (title.parentElement);
      kernel.setAttribute('aria-label', (title.textContent || '').trim());
      title.remove();
    }
    this.listenToView();
    this.listenToDrags();
    this.listenToPointing();
    all('.controls')[0].addEventListener('change', () => this.applySwitches());
    this.applySwitches();
  }

  /**
   * @param {MouseEvent} event
   * @returns {DOMPoint} In the drawing's units.
   */
  pointOf(event) {
    const toScreen = /** @type {DOMMatrix} */ (this.svg.getScreenCTM());
    return new DOMPoint(event.clientX, event.clientY).matrixTransform(toScreen.inverse());
  }

  /**
   * Pans, but never past the edge of the plot.
   * @param {number} dx
   * @param {number} dy
   */
  pan(dx, dy) {
    const { view, frame } = this;
    const slack = 1 - view.zoom;
    view.x = Math.min(Math.max(view.x + dx, frame.right * slack), frame.left * slack);
    view.y = Math.min(Math.max(view.y + dy, frame.bottom * slack), frame.top * slack);
    this.svg.style.setProperty('--zoom', String(view.zoom));
    this.svg.style.setProperty('--x', `${view.x}px`);
    this.svg.style.setProperty('--y', `${view.y}px`);
    this.svg.classList.toggle('close', view.zoom > 1.4);
    this.tip.hidden = true;
  }

  /** The point of the chosen or else the hottest kernel if that is in view, or else the centre. */
  pointOfInterest() {
    const { view, frame } = this;
    const pin = this.svg.querySelector('.plotted.chosen .point') ||
      this.svg.querySelector('.plane > .plotted:last-child .point');
    if (pin instanceof SVGGElement) {
      const { e, f } = pin.transform.baseVal.getItem(0).matrix;
      const x = e * view.zoom + view.x;
      const y = f * view.zoom + view.y;
      if (x > frame.left && x < frame.right && y > frame.top && y < frame.bottom) return { x, y };
    }
    return { x: frame.x + frame.width / 2, y: frame.y + frame.height / 2 };
  }

  /**
   * @param {number} factor
   * @param {{x: number, y: number}} [at] The point that stays where it is.
   */
  zoom(factor, at = this.pointOfInterest()) {
    const { view } = this;
    const before = view.zoom;
    view.zoom = Math.min(Math.max(before * factor, 1), 10);
    const growth = view.zoom / before - 1;
    this.pan((view.x - at.x) * growth, (view.y - at.y) * growth);
  }

  listenToView() {
    const step = 40;
    /** @type {Record<string, () => void>} */
    const actions = {
      '+': () => this.zoom(1.5),
      '=': () => this.zoom(1.5),
      '-': () => this.zoom(1 / 1.5),
      '0': () => this.zoom(0),
      'ArrowLeft': () => this.pan(step, 0),
      'ArrowRight': () => this.pan(-step, 0),
      'ArrowUp': () => this.pan(0, step),
      'ArrowDown': () => this.pan(0, -step),
      'Escape': () => this.choose(null),
    };
    this.stage.addEventListener('keydown', (event) => {
      const scrollsPage = event.key.startsWith('Arrow') && this.view.zoom === 1;
      if (actions[event.key] && isPlainKey(event) && !scrollsPage) {
        event.preventDefault();
        actions[event.key]();
      }
    });
    for (const button of all('.zoom button')) {
      button.addEventListener('click', actions[button.getAttribute('value') || '']);
    }
    // A plain wheel scrolls the page. A touchpad's pinch arrives with Ctrl set.
    this.svg.addEventListener('wheel', (event) => {
      if (event.ctrlKey || event.metaKey) {
        event.preventDefault();
        this.zoom(Math.exp(-Math.min(Math.max(event.deltaY, -30), 30) / 100), this.pointOf(event));
      }
    }, { passive: false });
  }

  listenToDrags() {
    /** @type {DOMPoint | null} */
    let last = null;
    this.svg.addEventListener('pointerdown', (event) => {
      if (event.button === 0 && !hit(event, '.plotted')) {
        last = this.pointOf(event);
        this.svg.setPointerCapture(event.pointerId);
      }
    });
    this.svg.addEventListener('pointermove', (event) => {
      if (last) {
        const now = this.pointOf(event);
        this.pan(now.x - last.x, now.y - last.y);
        last = now;
      }
    });
    this.svg.addEventListener('lostpointercapture', () => { last = null; });
  }

  /** A kernel also stands out while one of its fixes, or its row, is pointed at. */
  listenToPointing() {
    for (const type of ['pointerover', 'focusin']) {
      document.addEventListener(type, (event) => {
        const row = hit(event, 'summary, .plain, .gauge') && hit(event, '[data-kernel]');
        const kernel = row ? all(`.plotted[href="#kernel-${row.dataset.kernel}"]`)[0] :
          hit(event, '.plotted');
        this.choose(kernel);
        if (kernel && hit(event, '.plotted, .gauge')) this.describe(kernel);
      });
    }
  }

  /** @param {HTMLElement | null} kernel Stands out, with the roof that binds it. */
  choose(kernel) {
    this.tip.hidden = true;
    all('.chosen', this.svg).forEach((each) => each.classList.remove('chosen'));
    this.svg.classList.toggle('choosing', Boolean(kernel));
    if (!kernel) return;
    kernel.classList.add('chosen');
    for (const each of Array.from(this.svg.getElementsByClassName(`of-${kernel.dataset.roof}`))) {
      if (!each.closest('.plotted')) each.classList.add('chosen');
    }
  }

  /** @param {HTMLElement} kernel */
  describe(kernel) {
    const { tip } = this;
    tip.textContent = kernel.getAttribute('aria-label');
    tip.hidden = false;
    const stage = this.stage.getBoundingClientRect();
    const shape = kernel.getBoundingClientRect();
    const gap = 10;
    const below = shape.bottom - stage.top + gap;
    const above = shape.top - stage.top - gap - tip.offsetHeight;
    const left = Math.min(shape.left - stage.left, stage.width - tip.offsetWidth);
    tip.style.left = `${Math.max(left, 0)}px`;
    tip.style.top = `${below + tip.offsetHeight < stage.height ? below : Math.max(above, 0)}px`;
  }

  applySwitches() {
    all('.off', this.svg).forEach((each) => each.classList.remove('off'));
    for (const box of all('.controls input:not(:checked)')) {
      const shapes = this.svg.getElementsByClassName(`of-${box.getAttribute('value')}`);
      Array.from(shapes).forEach((each) => each.classList.add('off'));
    }
  }
}

/**
 * Makes a link open whatever hides its target, and takes the keyboard there.
 * @param {KernelList | null} kernels
 */
function setUpLinks(kernels) {
  /** @param {string} hash */
  const reveal = (hash) => {
    const target = document.getElementById(hash.slice(1));
    const row = target && target.closest('details');
    if (!row) return;
    if (row.hidden && kernels) {
      kernels.search.value = '';
      kernels.showAll();
    }
    for (let each = /** @type {Element | null} */ (row); each; each = each.parentElement) {
      if (each instanceof HTMLDetailsElement) each.open = true;
    }
    // After the browser has moved the focus itself.
    setTimeout(() => {
      all('summary', row)[0].focus({ preventScroll: true });
      row.scrollIntoView();
    });
  };
  document.addEventListener('click', (event) => {
    const link = hit(event, 'a');
    if (link && !link.hasAttribute('download')) reveal(link.getAttribute('href') || '');
  });
  addEventListener('hashchange', () => reveal(location.hash));
  reveal(location.hash);
}

/** Up and down go from one row that opens to the next. */
function setUpRowKeys() {
  document.addEventListener('keydown', (event) => {
    const row = hit(event, 'summary');
    const step = Number(event.key === 'ArrowDown') - Number(event.key === 'ArrowUp');
    if (!row || step === 0 || !isPlainKey(event)) return;
    const rows = all('summary').filter((each) =>
      !each.closest('[hidden], details:not([open]) details') &&
      (each === row || !each.closest('.finding details')));
    const next = rows[rows.indexOf(row) + step];
    if (next) {
      event.preventDefault();
      next.focus();
    }
  });
}

/** A patch's bytes are those of its download link. */
function setUpCopying() {
  document.addEventListener('click', async (event) => {
    const button = hit(event, '.copy');
    if (!button) return;
    const [link] = all('a', /** @type {Element} */ (button.parentElement));
    const [, bytes] = (link.getAttribute('href') || '').split(',');
    try {
      await navigator.clipboard.writeText(decodeURIComponent(bytes));
      button.textContent = 'Copied';
    } catch (refusal) {
      button.textContent = 'Cannot copy: download it';
    }
  });
}

document.documentElement.classList.add('has-script');
setUpCopying();
setUpTheme();
setUpRowKeys();
all('.stage').forEach((stage) => new Roofline(stage));
setUpLinks(all('#kernel-rows').map((list) => new KernelList(list))[0] || null);
