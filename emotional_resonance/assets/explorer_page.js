// In a page, the address says which result is open, so Back, Forward and a copied link all work.
function start(root, data) {
  const open = explorer(root, data, null, result => location.hash = `result=${result + 1}`);
  const openAddress = () => {
    const result = /^#result=(\d+)$/.exec(location.hash)?.[1] - 1;
    open(data.names[result] === undefined ? 0 : result);
  };
  addEventListener("hashchange", openAddress);
  openAddress();
}
