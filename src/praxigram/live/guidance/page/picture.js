export function showPicture(image, task, step, picture) {
  const address = picture ? `/api/picture?${new URLSearchParams({ task, step, picture })}` : "";
  if (image.dataset.address === address) return;
  image.dataset.address = address;
  image.hidden = true;
  image.onload = () => { image.hidden = !image.dataset.address; };
  if (address) image.src = address;
}
